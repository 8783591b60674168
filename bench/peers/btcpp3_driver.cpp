// A driver that runs trees on BehaviorTree.CPP 3.8, for the full tests of package
// btxml. docs/xml.md says how to compile it.
//
// Each line of its input is STEPS and a file's XML, and it answers with a line of what
// the leaves did. A step is "t" for a tick, "h" for a halt, or a digit to write to
// the entry "a".

#include <iostream>
#include <string>

#include "behaviortree_cpp_v3/bt_factory.h"

namespace {

using BT::NodeStatus;

const std::string letters = "IRSF"; // in the order of NodeStatus
std::string events;

// A Leaf notes its input, and plays one letter of its script a tick, round and round.
class Leaf : public BT::ActionNodeBase {
  public:
    using ActionNodeBase::ActionNodeBase;
    static BT::PortsList providedPorts() { return {BT::InputPort("script"), BT::InputPort("in")}; }

    NodeStatus tick() override {
        const std::string script = getInput<std::string>("script").value();
        events += name() + getInput<std::string>("in").value_or("") + " ";
        return NodeStatus(letters.find(script[ticks++ % script.size()]));
    }
    void halt() override {
        if (status() == NodeStatus::RUNNING) events += "-" + name() + " ";
        resetStatus();
    }

  private:
    size_t ticks = 0;
};

} // namespace

int main() {
    BT::BehaviorTreeFactory factory;
    factory.registerNodeType<Leaf>("Leaf");
    for (std::string steps, xml; std::cin >> steps && std::getline(std::cin, xml);) {
        events.clear();
        try {
            BT::Tree tree = factory.createTreeFromText(xml);
            for (const char step : steps) {
                if (step == 't') {
                    const NodeStatus status = tree.tickRoot();
                    events += letters.substr(size_t(status), 1) + " ";
                } else if (step != 'h') {
                    tree.rootBlackboard()->set("a", std::string(1, step));
                } else if (tree.rootNode()->status() == NodeStatus::RUNNING) {
                    tree.rootNode()->halt();
                }
            }
            std::cout << events << std::endl; // before the tree's destructor halts it
        } catch (const std::exception &error) {
            std::cout << events << error.what() << " " << std::endl;
        }
    }
}
